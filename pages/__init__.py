"""The pages of the dashboard, and the parts that they share. No science happens here."""
