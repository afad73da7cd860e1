"""One small reader per format. Each returns a grid."""
