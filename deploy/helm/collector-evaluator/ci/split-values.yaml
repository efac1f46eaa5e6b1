split: true
