"""Word recognition: language models, the decoding graph and its beam search."""
