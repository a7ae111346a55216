"""Records to rows: decides whether each record is a call or an event, and fills a row of the store from it."""
