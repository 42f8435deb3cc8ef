"""Everything that reads the outside. ClassAds never leave this package."""
