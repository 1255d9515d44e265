# shellcheck shell=bash
have pdftoppm || install_packages poppler-utils poppler-utils
