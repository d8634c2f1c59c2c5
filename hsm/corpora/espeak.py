"""espeak-ng, through ctypes: the phones of a word, and speech with the time of each phone."""

import atexit
import ctypes
import functools
import itertools
import os
import re
import shutil
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import espeakng_loader
import numpy as np

from hsm.errors import HsmError
from hsm.io.ctm import SILENCE, Segment

RATE = 22_050
_HUSH = 0.01

# From speak_lib.h.
_OUTPUT_SYNCHRONOUS = 2
_PHONE_EVENTS, _EVENTS_IN_IPA, _DONT_EXIT = 0x1, 0x2, 0x8000
_UTF8, _END_PAUSE = 0x1, 0x1000
_PHONES_IN_IPA = 0x2
_LAST_EVENT, _PHONE_EVENT = 0, 7
_WORDS_A_MINUTE = 1

_NOT_SEGMENTAL = re.compile(r"[ˈˌ\u0361\u035c\u200d\u0300-\u0302\u0304\u030c˥-˩\d.\-\"^]")


class _Event(ctypes.Structure):
    _fields_ = [
        ("type", ctypes.c_int),
        ("message", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("milliseconds", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    ]


_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
)


def pronounce(word: str, voice: str) -> tuple[str, ...]:
    """IPA without stress, tone or tie bars. Empty if espeak-ng takes the word for foreign."""
    library = _with_voice(voice)
    text = ctypes.c_char_p(word.encode())
    position = ctypes.c_char_p(text.value)  # advanced clause by clause, then cleared
    spoken = ""
    while position.value is not None:
        mode = _PHONES_IN_IPA | ord(" ") << 8
        spoken += " " + library.espeak_TextToPhonemes(ctypes.byref(position), _UTF8, mode).decode()
    if "(" in spoken:  # a switch of language, such as (en)
        return ()
    return tuple(_plain(spoken).split())


def synthesise(
    text: str, voice: str, *, words_a_minute: int, seed: int
) -> tuple[np.ndarray, list[Segment]]:
    """Samples in [-1, 1] at RATE, and phones that cover them without gaps."""
    blocks: list[bytes] = []
    onsets: list[tuple[int, str]] = [(0, SILENCE)]

    def receive(samples: Any, count: int, events: Any) -> int:
        if count:
            blocks.append(ctypes.string_at(samples, 2 * count))
        index = 0
        while (event := events[index]).type != _LAST_EVENT:
            if event.type == _PHONE_EVENT:
                name = _plain(event.name.decode(errors="ignore"))
                onsets.append((event.sample, name or SILENCE))  # pauses have no name
            index += 1
        return 0

    library = _with_voice(voice)
    callback = _Callback(receive)
    library.espeak_SetSynthCallback(callback)
    library.espeak_SetParameter(_WORDS_A_MINUTE, words_a_minute, 0)
    library.espeak_ng_SetRandSeed(ctypes.c_long(seed))
    data = text.encode()
    size = ctypes.c_size_t(len(data) + 1)
    if library.espeak_Synth(data, size, 0, 1, 0, _UTF8 | _END_PAUSE, None, None):
        raise HsmError(f'espeak-ng: cannot say "{text}" in the voice {voice}')
    audio = np.frombuffer(b"".join(blocks), np.int16) / 32768
    # A stop's event marks its burst. Its closure, the hush before that, belongs to it too.
    starts = [0]
    for (previous, _), (onset, _) in itertools.pairwise(onsets):
        loud = np.flatnonzero(np.abs(audio[previous:onset]) > _HUSH)
        starts.append(previous + int(loud[-1]) + 1 if len(loud) else onset)
    spans = zip(starts, [*starts[1:], len(audio)], onsets, strict=True)
    return audio, [Segment(start / RATE, end / RATE, name) for start, end, (_, name) in spans]


def _plain(ipa: str) -> str:
    return unicodedata.normalize("NFC", _NOT_SEGMENTAL.sub("", unicodedata.normalize("NFD", ipa)))


@functools.lru_cache(maxsize=1)  # the voice is global state, and slow to load
def _with_voice(voice: str) -> ctypes.CDLL:
    library = _library()
    if library.espeak_SetVoiceByName(voice.encode()):
        raise HsmError(f'espeak-ng has no voice "{voice}"; give a language code such as sw')
    return library


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    # espeak-ng cuts its data path at 160 bytes, which a deep environment exceeds.
    home = Path(tempfile.mkdtemp(prefix="hsm-"))
    atexit.register(shutil.rmtree, home)
    (home / "espeak-ng-data").symlink_to(espeakng_loader.get_data_path())
    options = _PHONE_EVENTS | _EVENTS_IN_IPA | _DONT_EXIT
    if library.espeak_Initialize(_OUTPUT_SYNCHRONOUS, 1000, os.fsencode(home), options) != RATE:
        raise HsmError("espeak-ng did not start; reinstall espeakng-loader")
    return library
