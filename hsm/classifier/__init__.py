"""The multilingual phone classifier whose bottleneck is the learned front end, in torch."""
