"""How the ready-trained portrayal model is made and checked."""
