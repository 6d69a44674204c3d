"""The pretrained networks that judge pictures, and the losses built on them."""
