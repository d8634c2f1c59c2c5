"""What the scripts under local/ share to turn a published corpus into data directories."""
