"""The fitted result of every method, and how it is applied and stored."""
