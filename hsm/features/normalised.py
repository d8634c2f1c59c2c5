"""MFCCs joined with their CMVN matrices."""

from collections.abc import Iterator

import numpy as np

from hsm.errors import HsmError
from hsm.features.archives import FeatureReader
from hsm.features.normalise import Normaliser
from hsm.io.archive import read_archive
from hsm.io.sidecar import Settings, settings_beside


class NormalisedReader:
    """Yields (key, cepstra, their normaliser)."""

    def __init__(self, cmvn_rspecifier: str, mfcc_rspecifier: str) -> None:
        self._cmvn_rspecifier = cmvn_rspecifier
        self._mfccs = FeatureReader(mfcc_rspecifier)
        self._normalisers = {}
        archives = set()
        for key, cmvn, archive in read_archive(cmvn_rspecifier):
            if cmvn.ndim != 2 or len(cmvn) != 2 or not np.isfinite(cmvn).all() or cmvn[0, -1] <= 0:
                raise HsmError(f"{archive}: {key}: is not a CMVN matrix")
            self._normalisers[key] = Normaliser.from_cmvn(cmvn)
            archives.add(archive)
        self._cmvn_settings = settings_beside(min(archives)) if archives else None

    @property
    def settings(self) -> Settings | None:
        """Known once a record has been read, if both archives came with theirs."""
        if self._mfccs.settings is None or self._cmvn_settings is None:
            return None
        return self._mfccs.settings | self._cmvn_settings

    def __iter__(self) -> Iterator[tuple[str, np.ndarray, Normaliser]]:
        for key, cepstra in self._mfccs:
            if not len(cepstra):
                continue
            normaliser = self._normalisers.get(key)
            if normaliser is None or len(normaliser.centre) != cepstra.shape[1]:
                raise HsmError(f'{self._cmvn_rspecifier}: has no matrix that fits "{key}"')
            yield key, cepstra, normaliser
