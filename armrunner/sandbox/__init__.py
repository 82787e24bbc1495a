"""What an agent or a check can see, write and reach: a policy, and the back ends that apply it."""
