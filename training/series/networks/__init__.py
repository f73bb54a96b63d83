"""The papers' networks: trained with Keras, and applied with numpy."""
