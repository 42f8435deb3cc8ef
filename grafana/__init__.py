"""The dashboards' builders and their preview tool. Only the JSON that they generate is shipped."""
