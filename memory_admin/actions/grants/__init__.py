"""What a person lets an app do through OAuth. A grant is a bound key, which the app reaches by tokens that lapse."""
