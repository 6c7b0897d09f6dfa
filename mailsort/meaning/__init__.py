"""What a message means, as a language model on this machine reads it: how urgent, and what kind."""
