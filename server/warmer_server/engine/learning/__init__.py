"""Learns from answers how people see a catalog: positions, noise, demand and reliability."""
