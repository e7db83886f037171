"""How it is computed: kernels, variational fits and the chain driver."""
