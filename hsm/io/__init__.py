"""Files and streams: tables, audio, Kaldi archives, CTM and tensor files."""
