"""The parts that set one model against another over whole sentences (Golan et al. 2023)."""
