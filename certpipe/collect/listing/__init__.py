"""The walker for registers that have a public list."""
