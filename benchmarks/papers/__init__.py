"""Each paper's own experiment, on the product's classes. docs/methods.md has the results."""
