from harness import ToolError

PARCELS = {
    "A-58210": {"tracking_number": "PX-441077", "city": "Lyon"},
    "A-10432": {"tracking_number": "PX-730519", "city": "Porto"},
}


def track_parcel(order_id: str) -> dict[str, str]:
    """Find the tracking number and the present city of an order."""
    if order_id not in PARCELS:
        raise ToolError(f"There is no order {order_id}.")
    return PARCELS[order_id]
