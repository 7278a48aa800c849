"""Pages and notebook cells. Every text of a user is escaped on its way in."""
