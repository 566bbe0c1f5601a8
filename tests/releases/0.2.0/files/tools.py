def pay(amount: float) -> str:
    """Pay the invoice."""
    return f"Paid {amount:.0f}."
