"""The keys of a config, one module for each part of the product that reads them."""
