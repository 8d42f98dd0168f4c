"""The scripts that build, fuzz, prove, measure and lint this project. `scripts/run` starts them."""
