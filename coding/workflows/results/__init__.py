"""What a coded survey says: each code's share with its interval, and the methods report.

`coded_table.load_complete_table` reads a group, and `shares.estimate_shares` works out the shares from that table,
with the help of `tally` and `notes`. `precision` gives the margin so far and plans the next round, and
`latest_outlook` does so in the background. `methods_report` writes the report, with its `methods_paragraph`.
"""
