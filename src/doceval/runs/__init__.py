"""Plan the calls, keep their record, and score it. The only place that joins the stages."""
