"""The Warmer service. Imports run one way: cli → api and jobs → service → store and engine."""
