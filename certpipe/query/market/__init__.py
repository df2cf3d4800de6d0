"""The market's figures. The panel's pages, their downloads and the month's report all show these same tables."""
