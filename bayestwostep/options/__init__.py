"""What a user may ask for, checked in one place for both doors. Nothing here loads numpy."""
