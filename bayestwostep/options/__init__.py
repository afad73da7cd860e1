"""What a user may ask for, checked in one place for both frontends. Nothing here loads numpy."""
