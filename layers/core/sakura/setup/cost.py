"""What search costs a team each month, at the list prices of docs/operations.md."""

WAKE_USD = 0.12
REVIEWS_A_DAY = 20
WORKING_DAYS = 22


def search_cost(search: str | None) -> str:
    """Return what to tell whoever deployed this kind of search, or nothing if it costs them nothing new."""
    if search != "serverless":
        return ""
    monthly = WAKE_USD * REVIEWS_A_DAY * WORKING_DAYS
    return (
        f"With an embedding model, search wakes OpenSearch Serverless, at about ${WAKE_USD:.2f} a time: "
        f"${monthly:.0f} a month for a team with {REVIEWS_A_DAY} reviews a working day. "
        "Search=embedded costs next to nothing: `sam deploy --parameter-overrides Search=embedded`."
    )
