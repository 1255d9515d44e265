# shellcheck shell=bash
conda_packages gitea gitea=1.25
