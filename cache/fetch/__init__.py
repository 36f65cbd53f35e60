"""`fetch`: works out what a workspace lacks, and gets it. Nothing else in meiyu touches the network."""
