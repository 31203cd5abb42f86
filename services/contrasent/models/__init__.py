"""Language models and their readouts. Needs only torch, transformers and NumPy."""
