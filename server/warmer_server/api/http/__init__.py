"""SearchService for browsers and curl, and a page to search on."""
