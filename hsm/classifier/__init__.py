"""The phone classifier, in torch: the learned front end, and the hybrid recogniser's network."""
