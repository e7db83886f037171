"""Turn a fit into a tagger in the user's own scheme, from a few labelled rows.

`profiles` describes each utterance, `regression` spreads the labels over those descriptions,
`calibration` turns its scores into probabilities, and `tagger` puts the three together.
`questions` chooses what to ask next, and `asking` and `sheets` ask it.
"""
