"""Programs for people to look at: drawings, reports and notebook display. `api.Presenting` has them as methods."""
