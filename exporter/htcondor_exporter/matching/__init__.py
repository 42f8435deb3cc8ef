"""Which slots take which jobs, and which clause is to blame where none does."""
