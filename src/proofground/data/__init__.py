"""Downloads of public sets, and users' tables."""
