"""Reading transcript lists and sentence files as people save them."""
