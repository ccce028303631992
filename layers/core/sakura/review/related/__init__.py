"""The code outside a diff that a review needs: who calls what changed, and what the new lines call."""
