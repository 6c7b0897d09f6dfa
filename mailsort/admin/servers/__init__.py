"""Read the settings of Postfix and Dovecot with their own tools. Nothing here changes them."""
