"""Hands a webhook to the App or to Actions, in this process, so that one test can hold for both."""

from sakura.github.events import trim
from sakura.jobs.dispatch import jobs_for
from sakura.records.events import Event


class Host:
    def __init__(self, shop, actions=None):
        self.shop, self.actions = shop, actions
        self.bot = "github-actions[bot]" if actions else shop.github.bot
        self.settings = {"sakura_memory.enabled": False}

    async def deliver(self, webhook):
        """Run all that the webhook calls for. The model's calls are then those that it caused."""
        self.shop.model.calls.clear()
        event = trim(webhook.event, webhook.guid, webhook.payload)
        jobs = jobs_for(Event.model_validate(event)) if event else []
        if self.actions and jobs:
            await self.actions.run(webhook, *(f"{key}={value}" for key, value in self.settings.items()))
        elif jobs:
            self.shop.settings |= self.settings
            for job in jobs:
                await self.shop.run(job)

    async def say(self, place, text, **by):
        """Comment under a pull request or an issue, or reply in a thread. Returns the comment and what followed it."""
        comment = place.reply(text, **by) if hasattr(place, "reply") else place.comment(text, **by)
        await self.deliver(getattr(place, "pull", place).webhook)
        return comment, [later.body.partition("-->")[2].strip() for later in place.comments if later.id > comment.id]

    @property
    def tasks(self):
        return [asked.task for asked in self.shop.model.calls]
