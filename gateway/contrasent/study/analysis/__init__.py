"""From people's responses to the model that is most like them."""
