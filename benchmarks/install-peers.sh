#!/bin/sh
# Sets up glmnet and adelie in the given folder. One that cannot be had is reported as missing later.
set -u
mkdir -p "$1"
if ! Rscript -e 'library(glmnet)' >/dev/null 2>&1 && [ ! -x "$1/r/bin/Rscript" ]; then
    micromamba create -y -q -p "$(pwd)/$1/r" -c conda-forge r-glmnet ||
        apt-get install -y -q r-cran-glmnet ||
        echo "Could not install glmnet." >&2
fi
# adelie has no builds past Python 3.12 and pins older libraries, so it gets its own environment.
if [ ! -d "$1/adelie" ]; then
    micromamba create -y -q -p "$(pwd)/$1/adelie" -c conda-forge python=3.12 pip ||
        python3.12 -m venv "$1/adelie"
    "$1/adelie/bin/pip" install -q adelie || echo "Could not install adelie." >&2
fi
