"""LAS, LAZ and COPC. Importing anything here imports laspy."""
