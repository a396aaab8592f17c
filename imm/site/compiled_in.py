"""The libraries that are compiled into Pyodide and its wheels, which carry no notice of them."""

from typing import NamedTuple


class Library(NamedTuple):
    name: str
    within: str
    licence: str  # as SPDX names it
    copyright: str


_BSD = "BSD-3-Clause"
# fmt: off
LIBRARIES = (
    Library("CPython", "Pyodide", "Python-2.0.1", "2001 Python Software Foundation"),
    Library("Emscripten", "Pyodide", "MIT", "2010-2014 Emscripten authors"),
    Library("musl", "Pyodide", "MIT", "2005-2020 Rich Felker, et al."),
    Library("libffi", "Pyodide", "MIT", "1996-2022 Anthony Green, Red Hat, Inc and others"),
    Library("expat", "Pyodide", "MIT",
            "1998-2000 Thai Open Source Software Center Ltd and Clark Cooper; "
            "2001-2025 Expat maintainers"),
    Library("mpdecimal", "Pyodide", "BSD-2-Clause", "2008-2020 Stefan Krah"),
    Library("HACL*", "Pyodide", "MIT", "2016-2022 INRIA, CMU and Microsoft Corporation"),
    Library("zlib", "Pyodide", "Zlib", "1995-2024 Jean-loup Gailly and Mark Adler"),
    Library("bzip2", "Pyodide", "bzip2-1.0.6", "1996-2010 Julian R Seward"),
    Library("Zstandard", "Pyodide", _BSD, "Meta Platforms, Inc. and affiliates"),
    Library("OpenBLAS", "scipy", _BSD, "2011-2014 The OpenBLAS Project"),
    Library("LAPACK", "scipy", "BSD-3-Clause-Open-MPI",
            "1992-2013 The University of Tennessee and The University of Tennessee Research "
            "Foundation; 2000-2013 The University of California Berkeley; "
            "2006-2013 The University of Colorado Denver"),
    Library("HiGHS", "scipy", "MIT", "HiGHS"),
    Library("SuperLU", "scipy", "BSD-3-Clause-LBNL",
            "2003 The Regents of the University of California, through Lawrence Berkeley "
            "National Laboratory"),
    Library("ARPACK", "scipy", _BSD,
            "1996-2008 Rice University. Developed by D.C. Sorensen, R.B. Lehoucq, C. Yang, "
            "and K. Maschhoff"),
    Library("Boost.Math", "scipy", "BSL-1.0", "the Boost authors"),
    Library("FreeType", "matplotlib", "FTL", "The FreeType Project (www.freetype.org)"),
    Library("libjpeg", "pillow", "IJG", "1991-2024 Thomas G. Lane, Guido Vollbeding"),
    Library("libtiff", "pillow", "libtiff",
            "1988-1997 Sam Leffler; 1991-1997 Silicon Graphics, Inc."),
)
# fmt: on
